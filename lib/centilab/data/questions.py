"""What a file cannot settle by itself."""


class Question(ValueError):
    """The data can be read in more than one way, and a guess could give wrong centiles.

    `option` names the keyword that answers it; the command-line option is spelt alike.
    `codes` holds, by column, each likely missing code and its count.
    """

    def __init__(
        self, text: str, option: str, codes: dict[str, dict[float, int]] | None = None
    ) -> None:
        super().__init__(text, option)
        self.text = text
        self.option = option
        self.codes = codes or {}

    def __str__(self) -> str:
        return f"{self.text} {_HOW_TO_ANSWER[self.option]}"


_HOW_TO_ANSWER = {
    "decimal": "Give --decimal comma or --decimal point (in Python, decimal=',' or '.').",
    "date_order": "Give --date-order dmy or mdy (in Python, date_order='dmy' or 'mdy').",
    "sex_codes": (
        "Give --sex-codes MALE,FEMALE, as in --sex-codes 1,2 (in Python, sex_codes=(1, 2))."
    ),
    "missing_codes": (
        "Give --missing=CODE to set those rows aside, or --keep-codes if they are real "
        "(in Python, missing_codes={column: (code,)} or keep_codes=True)."
    ),
}
