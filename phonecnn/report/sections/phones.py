"""Where a corpus's labels come from, and the phonetic classes that they are given."""

from dataclasses import asdict, fields

from phonecnn.data.classes import Classes
from phonecnn.phonetics.classes import Phone
from phonecnn.report.section import Table

_SETS = {"arpabet": "ARPAbet", "ipa": "IPA"}


def label_caveats(automatic: bool) -> list[str]:
    if not automatic:
        return []
    return [
        "The phone labels are automatic, from forced alignment by PocketSphinx. They are a "
        "dictionary's phones and not always those spoken, and scores measure agreement with them."
    ]


def phone_tables(classes: Classes) -> list[Table]:
    """Give `phones`, in a form that `data.phones` reads back. Words have no such table."""
    if classes.phone_set == "words":
        return []
    rows, phones = [], classes.phones
    for label, count in zip(classes.labels, classes.counts, strict=True):
        phone = phones[label]
        source = "data.phones" if label in classes.phone_table else _SETS.get(classes.phone_set)
        rows.append(
            {"phone": label}
            | (asdict(phone) if phone else {each.name: None for each in fields(Phone)})
            | {"front_back": phone and phone.front_back, "train_items": count}
            | {"source": (source or "built in") if phone else "no class"}
        )
    caption = "What the analyses take each label for. To change it, give a copy as data.phones."
    return [Table("phones", "Phonetic classes", rows, caption)]
