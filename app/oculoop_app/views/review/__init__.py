"""The Review screen: votes, entropy and the model side by side; adjudication and panel entry."""
