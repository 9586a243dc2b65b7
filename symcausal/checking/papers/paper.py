"""A paper: its document, and the model files that its comments name."""

from collections.abc import Sequence
from pathlib import Path

from symcausal.errors import InputError, Place
from symcausal.syntax.documents.folders import Folders
from symcausal.syntax.documents.marks import unmet_marks
from symcausal.syntax.documents.walk import read_document


class Paper:
    def __init__(self, path: str, allow: Sequence[str] = ()) -> None:
        self.path = path
        self._folder = Path(path).parent
        self._folders = Folders(self._folder, allow)
        document = read_document(path, self._folders)
        self.parts = document.parts
        self.files = list(document.texts)
        """Every file that was read."""
        self.remarks = [*document.remarks, *unmet_marks(document, self._folder, self._folders)]
        """On each `check` that is not run, and each file that could not be read."""

    def model_file(self, name: str, file: str, place: Place) -> str:
        path = self._folders.locate([name], [Path(file).parent, self._folder], place)
        if path is None:
            raise InputError(f"cannot find the model file `{name}`", place)
        self.files.append(path)
        return path
