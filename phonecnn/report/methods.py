"""A report's paragraph of methods."""

from phonecnn.report.section import Section


def methods_paragraph(sections: list[Section]) -> str:
    """What was studied, which gives the page its heading, comes first, and then any training."""
    ordered = sorted(sections, key=lambda each: (not each.heading, each.name != "training"))
    return " ".join(dict.fromkeys(section.method for section in ordered if section.method))
