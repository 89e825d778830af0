"""`python -m segmenter ...` is `segmenter ...`."""

from segmenter.commands import main

if __name__ == "__main__":
    main()
