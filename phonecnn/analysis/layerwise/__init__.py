"""What each layer of any model knows, from one vector per phone."""
