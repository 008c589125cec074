"""Write docs/scattering-models.md from the models of the installed package."""

from pathlib import Path

from hessia.sas.reference import as_markdown

if __name__ == "__main__":
    page = Path(__file__).resolve().parent.parent / "docs" / "scattering-models.md"
    page.write_text(as_markdown(), encoding="utf-8")
