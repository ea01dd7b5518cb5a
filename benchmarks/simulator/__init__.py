"""Calibrates the SM simulator on a card, and then tests it there."""
