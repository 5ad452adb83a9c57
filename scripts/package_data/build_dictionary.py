"""Write the English word list that queries are read with: python -m scripts.package_data.build_dictionary [FOLDER].

FOLDER holds SCOWL's `american-english` and `british-english`, as Debian's wamerican and wbritish install them.
"""

import gzip
import sys
from pathlib import Path

from fwt_index.text.dictionary import WORDS_FILE

if __name__ == "__main__":
    folder = Path(sys.argv[1] if sys.argv[1:] else "/usr/share/dict")
    words = {word for name in ("american", "british") for word in (folder / f"{name}-english").read_text().split()}
    kept = sorted({word if word.islower() else word.capitalize() for word in words if word.isalpha()})
    WORDS_FILE.write_bytes(gzip.compress("\n".join(["", *kept, ""]).encode(), mtime=0))
