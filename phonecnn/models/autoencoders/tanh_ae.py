"""The autoencoder whose runs ten Bosch & Boves (2018, section 3.3) morph into each other."""

from phonecnn.models.autoencoders.base import Autoencoder
from phonecnn.models.autoencoders.stacks import TanhStack


class TanhAutoencoder(Autoencoder):
    """Trains a `TanhStack`, in one stage."""

    kind = "tanh_ae"
    stack = TanhStack
