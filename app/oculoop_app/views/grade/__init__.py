"""The Grade screen: one photograph at a time, masked from every other opinion."""
