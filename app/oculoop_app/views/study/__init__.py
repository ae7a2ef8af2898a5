"""The Study screen: running the study, judging its quality and taking the results out."""
