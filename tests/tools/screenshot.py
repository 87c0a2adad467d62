#!/usr/bin/env python3
"""Renders `tmux capture-pane -e -N -p`, read from stdin, as a picture. Needs Pillow and pyte."""

import argparse
import sys

import pyte
from PIL import Image, ImageDraw, ImageFont

CELL_WIDTH, CELL_HEIGHT, MARGIN = 10, 20, 12
EIGHTHS = "▏▎▍▌▋▊▉█"
NAMED = {"brown": "#c4a000", "brightbrown": "#fce94f", "white": "#d3d7cf"}


def colour(name, default):
    if name == "default":
        return default
    if all(c in "0123456789abcdef" for c in name):
        return "#" + name
    return NAMED.get(name, name.removeprefix("bright").removeprefix("bfight"))


def block(character):
    """The part of its cell that a block character fills; fonts leave seams."""
    if character in EIGHTHS:
        return 0, 0, (EIGHTHS.index(character) + 1) / 8, 1
    return {"▀": (0, 0, 1, 0.5), "▄": (0, 0.5, 1, 1)}.get(character)


def render(screen, ink, paper):
    size = screen.columns * CELL_WIDTH + 2 * MARGIN, screen.lines * CELL_HEIGHT + 2 * MARGIN
    image = Image.new("RGB", size, paper)
    draw = ImageDraw.Draw(image)
    fonts = [ImageFont.truetype(f"DejaVuSansMono{face}.ttf", 16.6) for face in ("", "-Bold")]
    for row in range(screen.lines):
        for column in range(screen.columns):
            cell = screen.buffer[row][column]
            front, back = colour(cell.fg, ink), colour(cell.bg, paper)
            if cell.reverse:
                front, back = back, front
            x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
            draw.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), back)
            if cell.data and (part := block(cell.data[0])):
                right, bottom = x + part[2] * CELL_WIDTH - 1, y + part[3] * CELL_HEIGHT - 1
                draw.rectangle((x, y + part[1] * CELL_HEIGHT, right, bottom), front)
            else:
                draw.text((x, y), cell.data, front, fonts[cell.bold])
    return image


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture")
    parser.add_argument("--columns", type=int, default=80)
    parser.add_argument("--light", action="store_true")
    arguments = parser.parse_args()
    lines = sys.stdin.read().removesuffix("\n").split("\n")
    screen = pyte.Screen(arguments.columns, len(lines))
    pyte.Stream(screen).feed("\r\n".join(lines))
    palette = ("#222222", "#ffffff") if arguments.light else ("#e4e4e4", "#1b1b20")
    render(screen, *palette).save(arguments.picture, optimize=True)
