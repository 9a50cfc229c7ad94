"""Random traces and models, and brute-force enumeration of a model's language."""

from itertools import product

import numpy as np

from benchmarks.assessment_logs import enumerate_interleavings
from engine.mining.model import Model
from engine.mining.tokens import AND, BLOCK_NAMES, JOIN, LOOP, NEXT


def create_empty_model(alphabet, repeatable=""):
    return Model(tuple(alphabet), np.array([name in repeatable for name in alphabet], bool))


def merge_traces(traces, model):
    for trace in traces:
        model = model.merge(trace)
    return model


def generate_related_traces(random, alphabet, count, length=5):
    """Return ``count`` traces that differ from one base by moved, dropped, added and repeated events."""
    base = random.choices(alphabet, k=length) if random.random() < 0.5 else list(alphabet[:length])
    traces = []
    for _ in range(count):
        trace = list(base)
        for _ in range(random.randint(0, 3)):
            position = random.randrange(len(trace))
            change = random.choice(["move", "move", "drop", "add", "repeat"])
            if change == "move":
                trace.insert(random.randrange(len(trace)), trace.pop(position))
            elif change == "drop" and len(trace) > 1:
                del trace[position]
            elif change == "add":
                trace.insert(position, random.choice(alphabet))
            elif change == "repeat":
                trace[position:position] = trace[position : position + 2]
        traces.append(tuple(trace))
    return traces


def list_traces(alphabet, max_length):
    return [trace for length in range(max_length + 1) for trace in product(alphabet, repeat=length)]


def list_language(model, max_length):
    """Return every trace of ``model`` up to ``max_length``, from the definitions of the blocks."""

    def concatenate_all(firsts, seconds):
        return {first + second for first in firsts for second in seconds if len(first + second) <= max_length}

    stack = [(None, [{()}])]
    for token in model.tokens.tolist():
        if token in BLOCK_NAMES:
            stack.append((token, [{()}]))
            continue
        if token == NEXT:
            stack[-1][1].append({()})
            continue
        if token == JOIN:
            kind, branches = stack.pop()
            item = set().union(*branches)
            if kind == AND:
                pairs = [(a, b) for a, b in product(*branches) if len(a + b) <= max_length]
                item = {trace for pair in pairs for trace in enumerate_interleavings(*pair)}
            while kind == LOOP and not concatenate_all(item, branches[0]) <= item:
                item |= concatenate_all(item, branches[0])
        else:
            item = {(model.activities[token],)}
        stack[-1][1][-1] = concatenate_all(stack[-1][1][-1], item)
    return stack[0][1][0]
