"""Forecasting, recognition and steering on demonstrated motions, beside the usual libraries."""
