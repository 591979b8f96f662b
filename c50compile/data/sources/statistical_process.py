"""The script that calls pyreadstat. One wrong byte in a file can crash that, so it has its own process.

Its arguments are the name of a reader and perhaps an encoding. The file is its standard input.
"""

import pickle
import sys
import warnings


def main(reader: str, encoding: str | None = None) -> None:
    import pyreadstat

    named = {} if encoding is None else {"encoding": encoding}
    sys.stdin.buffer.seek(0)
    with warnings.catch_warnings(record=True) as caught:
        try:
            columns, described = getattr(pyreadstat, reader)(sys.stdin.buffer, output_format="dict", **named)
        except UnicodeError:
            raise SystemExit("its text is damaged, or is not in the encoding that it names") from None
        except Exception as error:
            raise SystemExit(str(error)) from None
    labels = described.variable_to_label, described.value_labels
    remarks = [str(warning.message) for warning in caught if warning.category is UserWarning]
    pickle.dump((columns, described.variable_measure, *labels, remarks), sys.stdout.buffer)


if __name__ == "__main__":
    main(*sys.argv[1:])
