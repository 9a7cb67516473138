"""``python -m c4py``."""

from c4py.cli import main

if __name__ == "__main__":
    main()
