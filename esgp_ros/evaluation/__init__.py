"""Scores, reports and plots of forecasts against what really happened."""
