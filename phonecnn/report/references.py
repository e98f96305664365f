"""The publications that a report's Methods may cite, by the words that cite them."""

_REFERENCES = {
    "Adebayo et al. 2018": (
        "Adebayo, J., Gilmer, J., Muelly, M., Goodfellow, I., Hardt, M., & Kim, B. (2018). Sanity "
        "checks for saliency maps. NeurIPS."
    ),
    "Alain & Bengio 2016": (
        "Alain, G., & Bengio, Y. (2016). Understanding intermediate layers using linear classifier "
        "probes. arXiv:1610.01644."
    ),
    "Belrose et al. 2023": (
        "Belrose, N., Schneider-Joseph, D., Ravfogel, S., Cotterell, R., Raff, E., & Biderman, S. "
        "(2023). LEACE: Perfect linear concept erasure in closed form. NeurIPS."
    ),
    "Benjamini & Hochberg 1995": (
        "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false discovery rate: A practical "
        "and powerful approach to multiple testing. Journal of the Royal Statistical Society B, "
        "57(1), 289-300."
    ),
    "Bussmann et al. 2024": (
        "Bussmann, B., Leask, P., & Nanda, N. (2024). BatchTopK sparse autoencoders. "
        "arXiv:2412.06410."
    ),
    "Hershey & Olsen 2007": (
        "Hershey, J. R., & Olsen, P. A. (2007). Approximating the Kullback Leibler divergence "
        "between Gaussian mixture models. ICASSP."
    ),
    "Huggins-Daines et al. 2006": (
        "Huggins-Daines, D., Kumar, M., Chan, A., Black, A. W., Ravishankar, M., & Rudnicky, A. I. "
        "(2006). PocketSphinx: A free, real-time continuous speech recognition system for "
        "hand-held devices. ICASSP."
    ),
    "Jadoul et al. 2018": (
        "Jadoul, Y., Thompson, B., & de Boer, B. (2018). Introducing Parselmouth: A Python "
        "interface to Praat. Journal of Phonetics, 71, 1-15."
    ),
    "Kemper 2015": (
        "Kemper, D. (2015). Understanding the features of a convnet trained for phone recognition. "
        "Bachelor's thesis, Radboud University Nijmegen."
    ),
    "Kornblith et al. 2019": (
        "Kornblith, S., Norouzi, M., Lee, H., & Hinton, G. (2019). Similarity of neural network "
        "representations revisited. ICML."
    ),
    "Langedijk et al. 2024": (
        "Langedijk, A., Mohebbi, H., Sarti, G., Zuidema, W., & Jumelet, J. (2024). DecoderLens: "
        "Layerwise interpretation of encoder-decoder transformers. Findings of NAACL."
    ),
    "Lee & Hon 1989": (
        "Lee, K.-F., & Hon, H.-W. (1989). Speaker-independent phone recognition using hidden "
        "Markov models. IEEE Transactions on Acoustics, Speech, and Signal Processing, 37(11), "
        "1641-1648."
    ),
    "Ma et al. 2014": (
        "Ma, Y., Dang, J., & Li, W. (2014). Research on deep neural network's hidden layers in "
        "phoneme recognition. ISCSLP."
    ),
    "Schatz et al. 2013": (
        "Schatz, T., Peddinti, V., Bach, F., Jansen, A., Hermansky, H., & Dupoux, E. (2013). "
        "Evaluating speech features with the minimal-pair ABX task: Analysis of the classical "
        "MFC/PLP pipeline. Interspeech."
    ),
    "Springenberg et al. 2015": (
        "Springenberg, J. T., Dosovitskiy, A., Brox, T., & Riedmiller, M. (2015). Striving for "
        "simplicity: The all convolutional net. arXiv:1412.6806."
    ),
    "ten Bosch & Boves 2018": (
        "ten Bosch, L., & Boves, L. (2018). Information encoding by deep neural networks: What can "
        "we learn? Interspeech."
    ),
    "Zeiler & Fergus 2014": (
        "Zeiler, M. D., & Fergus, R. (2014). Visualizing and understanding convolutional networks. "
        "ECCV."
    ),
}


def references(text: str) -> list[str]:
    """Give those that the text cites, as in "(Kemper 2015)", in alphabetical order."""
    return [reference for citation, reference in _REFERENCES.items() if citation in text]
