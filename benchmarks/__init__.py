"""Our path beside stock Lightning and scikit-learn. `make bench` runs them."""
