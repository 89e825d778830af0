"""`python cli.py ...` is `segmenter ...` in a clone."""

from segmenter.commands import main

if __name__ == "__main__":
    main()
