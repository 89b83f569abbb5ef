"""The manual's links, and the README's table of its pages."""
import re
import unittest
from pathlib import Path

import tap
from command import ROOT

PAGES = sorted((ROOT / "docs").glob("*.md"))


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page: Path) -> list[str]:
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)]


class Manual(unittest.TestCase):
    def test_links_lead_somewhere(self) -> None:
        for page in [ROOT / "README.md", *PAGES]:
            for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
                with self.subTest(page=page.name, link=name, anchor=anchor):
                    target = page.parent / name if name else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_readme_lists_every_page(self) -> None:
        listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", prose(ROOT / "README.md"), re.MULTILINE)
        self.assertEqual(sorted(listed), [page.name for page in PAGES])


if __name__ == "__main__":
    tap.main()
