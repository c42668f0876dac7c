"""`python -m hilum`, which is also how `accelerate launch -m hilum` starts it."""

from hilum.cli.app import process

process()
