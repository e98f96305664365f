"""How much of its input an autoencoder keeps."""
