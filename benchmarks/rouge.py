"""ROUGE of the built-in model beside the document's first words.

usage: python -m benchmarks.rouge DATA.jsonl WORDS      (records with `text` and `summary`)
"""

import sys
from statistics import mean

from rouge_score.rouge_scorer import RougeScorer

from benchmarks.common import records
from summarizer import summarize
from summarizer.readers.text import from_text


def main(path, words):
    documents = records(path)
    scorer = RougeScorer(["rouge1", "rouge2"], use_stemmer=True)
    for name, write in {
        "first words": lambda text: " ".join(text.split()[:words]),
        "built-in": lambda text: summarize(from_text(text), words=words).text,
    }.items():
        scores = [scorer.score(record["summary"], write(record["text"])) for record in documents]
        one, two = (100 * mean(score[kind].fmeasure for score in scores) for kind in ("rouge1", "rouge2"))
        print(f"{name:12} ROUGE-1 {one:.1f}  ROUGE-2 {two:.1f}  ({len(documents)} documents)")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
