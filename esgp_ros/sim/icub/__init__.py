"""The iCub, which imitates a reach or meets a hand."""
