"""Which adapter a model that phonecnn trained gets."""

from phonecnn.encoders.base import Encoder
from phonecnn.encoders.own_classifier import OwnClassifierEncoder
from phonecnn.encoders.trained import AutoencoderEncoder, ClassifierEncoder
from phonecnn.errors import UserError
from phonecnn.models.autoencoders.base import Autoencoder
from phonecnn.models.classifier import Classifier


def encoder_of(model: object) -> Encoder:
    if isinstance(model, Classifier):
        return OwnClassifierEncoder(model) if model.is_users else ClassifierEncoder(model)
    if isinstance(model, Autoencoder):
        return AutoencoderEncoder(model)
    raise UserError(
        f"{type(model).__name__} is not one of phonecnn's models. Attach your analyses with "
        "phonecnn.callbacks.any_model.AnyModel, which takes a corpus and the module's layers."
    )
