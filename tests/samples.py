"""The worked example, written as the files that the reading tests need."""

import io

import openpyxl
from support import FIVE

PAIRS = [(user, item) for user, items in FIVE.items() for item in items]


def lines(form, header=""):
    return header + "".join(form.format(*pair) + "\n" for pair in PAIRS)


def workbook(*sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()
