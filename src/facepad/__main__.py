"""`python -m facepad`, which is how torchrun starts it."""

from facepad.cli import main

if __name__ == "__main__":
    main()
