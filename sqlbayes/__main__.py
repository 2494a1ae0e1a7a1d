"""`python -m sqlbayes`"""

import sys

from sqlbayes.cli import main

sys.exit(main())
