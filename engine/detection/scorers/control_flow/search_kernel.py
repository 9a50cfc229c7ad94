# cython: infer_types=True, annotation_typing=False
"""Enumerates the small repairs that may raise a trace's likelihood under the sequence model.

A repair's *gain* is the increase in log likelihood, and its *score* is the gain plus the log prior of the
edit that it undoes. An event's *deficit* is how far its log probability is below ``TYPICAL_LOG_PROB``.
"""

import cython
import numpy as np
from cython.cimports.libc.math import exp, log

from engine.detection.scorers.control_flow import edit_operations
from engine.detection.scorers.control_flow.predictor_kernel import HISTORY_LENGTH
from engine.detection.scorers.control_flow.sequence_model import SequenceModel, TrainingWeights
from engine.detection.scorers.views import allocate_views, get_views

if not cython.compiled:
    from engine.detection.scorers.control_flow.predictor_kernel import Predictor

REPAIR_FIELD_COUNT = 6
"""Operation, start, stop, split, the number of events that replace ``start:stop``, and the first of them."""

# The .pxd file declares the constants below as C variables.
SKIP, INSERT, REPEAT, MOVE, REPLACE, SWAP, NOISE = map(int, edit_operations.EditOperation)
MAX_BLOCK_SIZE, MAX_INSERT_SIZE = edit_operations.MAX_BLOCK_SIZE, edit_operations.MAX_INSERT_SIZE
MAX_DISTANCE, NOISE_FRACTION = edit_operations.MAX_DISTANCE, edit_operations.NOISE_FRACTION
HISTORY = HISTORY_LENGTH
IMPOSSIBLE = -1e30
MIN_SCORE, BEAM_WIDTH = -6.0, 5.0
"""A repair is pruned once it cannot reach ``MIN_SCORE``, or come within ``BEAM_WIDTH`` of the best one."""
TYPICAL_LOG_PROB, DECAY = -1.5, 0.8
"""A repair is assumed to gain at most the deficits after it, each discounted by ``DECAY`` per event."""
THOROUGH_MARGIN = 8.0
"""A thorough search lowers ``MIN_SCORE`` by this."""
BASE_BUDGET, EVENT_BUDGET = 600.0, 20.0
"""Moves and insertions may each evaluate about ``BASE_BUDGET`` events, plus ``EVENT_BUDGET`` for each event
of the trace. The budget is allocated to positions in proportion to ``gain_bounds``."""
HORIZON = 12
"""The maximum number of events after a repair that are evaluated again."""
MAX_RECURRING_LENGTH = 200
"""Longer traces do not recur, so their repairs are not looked up among the variants."""


class RepairSearcher(Predictor):
    """Each ``try_`` method requires the path to equal ``trace[:start]``, and restores it."""

    def __init__(
        self,
        training: TrainingWeights,
        model: SequenceModel,
        priors: edit_operations.EditPriors,
        max_length: int,
        cache_size: int,
    ) -> None:
        capacity, window = max_length + 2 * MAX_BLOCK_SIZE + 2, MAX_BLOCK_SIZE + MAX_DISTANCE
        super().__init__(training.index, model, capacity, cache_size)
        self.edit_classes, self.extents = get_views(edit_operations.EDIT_CLASS, edit_operations.EXTENT)
        self.log_priors, self.feasible_fractions = get_views(priors.log_priors, priors.feasible_fractions)
        self.max_feasible_length = priors.feasible_fractions.shape[1] - 1
        self.recurrence_log_probs, self.insertion_log_probs, self.class_ratios = get_views(
            training.recurrence_log_probs, priors.insertion_log_probs, np.zeros(len(priors.rates))
        )
        self.trace_set_keys = np.zeros(capacity, np.longlong).data
        self.trace_newest = np.zeros(capacity, np.int32).data
        self.log_probs, self.deficits, self.gain_bounds = allocate_views(3, (capacity,), float)
        self.repair, self.permutation = allocate_views(2, (REPAIR_FIELD_COUNT + window,), np.int32)

    def search_trace(self, min_score: float) -> None:
        """Try every repair of the trace. Fill ``class_ratios``, ``best_score`` and ``repair``."""
        log_likelihood, noise_gain, bound_total = 0.0, 0.0, 1.0
        for k in range(self.length + 1):
            self.log_probs[k] = self.score_event(k, self.trace[k])
            log_likelihood += self.log_probs[k]
            noise = NOISE_FRACTION * exp(-self.log_probs[k]) / (self.boundary + 1)
            noise_gain += log(1 - NOISE_FRACTION + noise)
            self.deficits[k + 1] = self.deficits[k] + max(0.0, TYPICAL_LOG_PROB - self.log_probs[k])
            self.trace_set_keys[k], self.trace_newest[k] = self.set_keys[k], self.newest[k]
            self.push_event(k, self.trace[k])
        self.rewind_path(self.length + 1, 0)
        self.gain_bounds[self.length + 1] = 0
        for k in range(self.length, -1, -1):
            self.gain_bounds[k] = self.deficits[k + 1] - self.deficits[k] + DECAY * self.gain_bounds[k + 1]
            bound_total += self.gain_bounds[k]
        for edit_class in range(len(self.class_ratios)):
            self.class_ratios[edit_class] = 0
        noise_score = min(noise_gain, 200.0) + self.log_priors[NOISE, 0, 0]
        self.class_ratios[self.edit_classes[NOISE, 0, 0]] = exp(noise_score)
        self.log_likelihood = log_likelihood
        self.best_score = self.best_gain = IMPOSSIBLE
        self.repair[0] = -1
        self.threshold = min_score + log(self.length + 1)
        total_budget = BASE_BUDGET + EVENT_BUDGET * self.length
        for k in range(self.length + 1):
            self.try_deletions(k)
            budget = EVENT_BUDGET + total_budget * self.gain_bounds[k] / bound_total
            self.budget = budget
            self.try_moves(k)
            self.budget = budget
            self.try_insertions(k, k, 0)
            self.push_event(k, self.trace[k])
        self.rewind_path(self.length + 1, 0)

    def complete_gain(self, end: int, stop: int, gain: float, prior: float) -> float:
        """Return the total gain of ``path[:end]``, which gains ``gain``, followed by ``trace[stop:]``."""
        position, source = end, stop
        while source <= self.length and source < stop + HORIZON:
            if prior + gain + self.gain_bounds[source] < self.threshold:
                gain = IMPOSSIBLE
                break
            if (
                source >= stop + HISTORY
                and self.set_keys[position] == self.trace_set_keys[source]
                and self.newest[position] == self.trace_newest[source]
            ):
                break
            gain += self.score_event(position, self.trace[source]) - self.log_probs[source]
            self.push_event(position, self.trace[source])
            position += 1
            source += 1
        self.rewind_path(position, end)
        if prior + gain < self.threshold - BEAM_WIDTH:
            return IMPOSSIBLE
        if self.length > MAX_RECURRING_LENGTH:
            return gain
        fingerprint = self.suffix_keys[stop]
        for position in range(end - 1, -1, -1):
            fingerprint = self.prepend_hash(self.path[HISTORY + position], fingerprint)
        if fingerprint == self.suffix_keys[0]:
            return IMPOSSIBLE
        recurrence_gain = self.recurrence_log_probs[self.look_up_key(fingerprint)] - self.log_likelihood
        return max(gain, recurrence_gain) + log(1 + exp(-abs(gain - recurrence_gain)))

    def record_repair(
        self,
        gain: float,
        prior: float,
        operation: int,
        size: int,
        distance: int,
        start: int,
        stop: int,
        end: int,
        split: int,
    ) -> None:
        """Count the repair that replaces ``trace[start:stop]`` with ``path[start:end]``."""
        if gain + prior <= IMPOSSIBLE / 2:
            return
        length = self.length + end - stop
        # The edit could have occurred at any position, so length alone does not raise the total ratio.
        position_count = max(1, length + 1 - self.extents[operation, size, distance])
        feasible = self.feasible_fractions[operation, min(length, self.max_feasible_length)]
        score = min(gain, 200.0) + prior - log(position_count * feasible)
        self.class_ratios[self.edit_classes[operation, size, distance]] += exp(score)
        if score > self.best_score:
            self.best_score, self.best_gain = score, gain
            self.threshold = max(self.threshold, score + log(self.length + 1) - BEAM_WIDTH)
            self.repair[0], self.repair[1], self.repair[2] = operation, start, stop
            self.repair[3], self.repair[4] = split, end - start
            for k in range(end - start):
                self.repair[5 + k] = self.path[HISTORY + start + k]

    def sum_deficits(self, start: int, stop: int) -> float:
        return self.deficits[min(stop, self.length + 1)] - self.deficits[start]

    def try_insertions(self, start: int, position: int, gain: float) -> None:
        """Insert one more event after ``path[start:position]``; try that block, and extend it recursively."""
        size = position - start + 1
        prior = self.log_priors[SKIP, size, 0]
        first = self.slot_offsets[self.get_previous(position, 1)]
        # The more events are missing, the more of the deficit directly follows the gap.
        near = self.sum_deficits(start, start + 2)
        min_gain = self.threshold - prior - near - (self.gain_bounds[start] - near) / (size * size)
        # The lower limits bound the number of blocks tried, however many activities are possible.
        min_prob = exp(min(0.1, max(min_gain, -7.0 if size < 3 else -4.0) - gain))
        if min_prob > 1:
            return
        for slot in range(first, self.slot_offsets[self.get_previous(position, 1) + 1] - 1):
            activity = self.slot_activities[slot]
            probability = self.cache[self.predict_next(position), slot - first]
            if activity == self.boundary or probability < min_prob or (self.budget <= 0 and size > 1):
                continue
            self.budget -= 1
            block_gain = gain + log(probability)
            self.push_event(position, activity)
            if block_gain + self.bound_pair(activity, self.trace[start]) >= min_gain:
                total_gain = self.complete_gain(position + 1, start, block_gain, prior)
                self.record_repair(total_gain, prior, SKIP, size, 0, start, start, position + 1, 0)
            if size <= MAX_INSERT_SIZE and self.path[HISTORY + start] != self.trace[start]:
                self.try_replacements(start, position + 1, block_gain)
            if size < MAX_BLOCK_SIZE:
                self.try_insertions(start, position + 1, block_gain)
            self.rewind_path(position + 1, position)

    def try_replacements(self, start: int, end: int, gain: float) -> None:
        """Substitute ``path[start:end]``, which gains ``gain``, for the next few events of the trace."""
        insertion_log_prob = 0.0
        for stop in range(start + 1, min(self.length, start + MAX_INSERT_SIZE) + 1):
            gain -= self.log_probs[stop - 1]
            insertion_log_prob += self.insertion_log_probs[self.trace[stop - 1]]
            prior = self.log_priors[REPLACE, stop - start, end - start] + insertion_log_prob
            if (
                self.get_previous(end, 1) != self.trace[stop - 1]
                and prior + gain + self.sum_deficits(stop, stop + 2) >= self.threshold
            ):
                total_gain = self.complete_gain(end, stop, gain, prior)
                self.record_repair(total_gain, prior, REPLACE, stop - start, end - start, start, stop, end, 0)

    def find_repeat_distance(self, start: int, size: int) -> int:
        """Return the number of events between this block and the last equal one, or -1 if none is near."""
        for distance in range(min(MAX_DISTANCE, start - size) + 1):
            k = 0
            while k < size and self.trace[start + k] == self.trace[start - size - distance + k]:
                k += 1
            if k == size:
                return distance
        return -1

    def try_deletions(self, start: int) -> None:
        gain = insertion_log_prob = 0.0
        for size in range(1, min(MAX_BLOCK_SIZE, self.length - start, self.length - 1) + 1):
            stop = start + size
            gain -= self.log_probs[stop - 1]
            insertion_log_prob += self.insertion_log_probs[self.trace[stop - 1]]
            distance = self.find_repeat_distance(start, size)
            insert_prior = IMPOSSIBLE
            if size <= MAX_INSERT_SIZE:
                insert_prior = self.log_priors[INSERT, size, 0] + insertion_log_prob
            repeat_prior = self.log_priors[REPEAT, size, distance] if distance >= 0 else IMPOSSIBLE
            if max(insert_prior, repeat_prior) <= IMPOSSIBLE:
                continue
            total_gain = self.complete_gain(start, stop, gain, max(insert_prior, repeat_prior))
            self.record_repair(total_gain, insert_prior, INSERT, size, 0, start, stop, start, 0)
            self.record_repair(total_gain, repeat_prior, REPEAT, size, distance, start, stop, start, 0)

    def try_moves(self, start: int) -> None:
        """Move ``trace[split:stop]`` forward to ``start``, or swap the events at ``start`` and ``split``."""
        for split in range(start + 1, min(self.length, start + MAX_DISTANCE + 1)):
            if self.budget <= 0:
                return
            # A reordering gains little beyond the positions where it splits the trace.
            margin = self.score_event(start, self.trace[split]) - max(self.log_probs[split], TYPICAL_LOG_PROB)
            margin = margin - self.threshold + self.sum_deficits(start, min(start + 2, split))
            distance = MAX_DISTANCE if split - start <= MAX_INSERT_SIZE else MAX_INSERT_SIZE
            for stop in range(split + 1, min(self.length, split + distance) + 1):
                size = min(split - start, stop - split)
                bound = self.log_priors[MOVE, size, stop - start - size] + margin
                bound += self.sum_deficits(split, min(split + 2, stop)) + self.sum_deficits(stop, stop + 1)
                if self.budget <= 0 and stop > split + 1:
                    break
                if bound >= 0:
                    bound += self.bound_pair(self.trace[stop - 1], self.trace[start])
                    bound += self.bound_pair(self.trace[split - 1], self.trace[stop])
                if bound >= 0:
                    for k in range(stop - start):
                        self.permutation[k] = split + k if split + k < stop else split + k - stop + start
                    self.try_permutation(MOVE, size, stop - start - size, start, split, stop)
            distance = split - start - 1
            bound = self.log_priors[SWAP, 1, distance] + margin + self.sum_deficits(split, split + 2)
            if bound >= 0:
                bound += self.bound_pair(self.trace[split], self.trace[start + 1])
                bound += self.bound_pair(self.trace[split - 1], self.trace[start])
                bound += self.bound_pair(self.trace[start], self.trace[split + 1])
            if bound >= 0 and self.trace[split] != self.trace[start]:
                for k in range(1, distance + 1):
                    self.permutation[k] = start + k
                self.permutation[0], self.permutation[distance + 1] = split, start
                self.try_permutation(SWAP, 1, distance, start, split, split + 1)

    def try_permutation(
        self, operation: int, size: int, distance: int, start: int, split: int, stop: int
    ) -> None:
        """Evaluate ``trace[start:stop]`` in the order of ``permutation``."""
        position = start
        prior = self.log_priors[operation, size, distance]
        if operation == MOVE and size != distance:
            prior -= log(2)  # The block moved either earlier or later.
        gain = self.deficits[stop] - self.deficits[start]
        min_gain = self.threshold - prior - (self.deficits[stop + 1] - self.deficits[stop])
        while position < stop and gain >= min_gain:
            source = self.permutation[position - start]
            activity = self.trace[source]
            gain += self.score_event(position, activity) - max(self.log_probs[source], TYPICAL_LOG_PROB)
            self.push_event(position, activity)
            position += 1
        if gain >= min_gain:
            gain = self.complete_gain(stop, stop, gain, prior)
            self.record_repair(gain, prior, operation, size, distance, start, stop, stop, split)
        self.rewind_path(position, start)

    def apply_best_repair(self) -> None:
        start, stop, count = self.repair[1], self.repair[2], self.repair[4]
        for k in range(self.length - stop):
            self.path[HISTORY + k] = self.trace[stop + k]
        for k in range(count):
            self.trace[start + k] = self.repair[5 + k]
        for k in range(self.length - stop):
            self.trace[start + count + k] = self.path[HISTORY + k]
        self.length += start + count - stop
        self.hash_suffixes()

    def score_variants(
        self,
        codes: memoryview[int],
        offsets: memoryview[int],
        counts: memoryview[int],
        variants: memoryview[int],
        log_likelihoods: memoryview[float],
        ratios: memoryview[float],
        gains: memoryview[float],
        repairs: memoryview[int],
        residual_ratios: memoryview[float],
    ) -> None:
        """Search ``variants``, and fill their rows of the output arrays, which ``Repairs`` describes."""
        field_count = cython.declare(cython.int, REPAIR_FIELD_COUNT)
        with cython.nogil:
            for index in range(len(variants)):
                variant = variants[index]
                self.load_trace(codes, offsets[variant], offsets[variant + 1])
                # The model may have learnt a recurring deviation, which only a known variant then reveals.
                self.search_trace(MIN_SCORE - min(3 * log(counts[variant]), THOROUGH_MARGIN))
                log_likelihoods[variant], gains[variant] = self.log_likelihood, self.best_gain
                for k in range(len(self.class_ratios)):
                    ratios[variant, k] = self.class_ratios[k]
                for k in range(field_count):
                    repairs[variant, k] = self.repair[k]
                if self.best_score > -1:
                    self.apply_best_repair()
                    if self.recurrence_log_probs[self.look_up_key(self.suffix_keys[0])] <= IMPOSSIBLE:
                        self.search_trace(MIN_SCORE)
                        for k in range(len(self.class_ratios)):
                            residual_ratios[variant] += self.class_ratios[k]

    def find_best_repair(
        self, codes: memoryview[int], thorough: bool
    ) -> tuple[float, float, int, int, int, int, list[int]] | None:
        """Return the best repair's score, gain, operation, start, stop, split and inserted activities."""
        with cython.nogil:
            self.load_trace(codes, 0, len(codes))
            self.search_trace(MIN_SCORE - THOROUGH_MARGIN * thorough)
        operation, start, stop, split, count, *inserted = np.asarray(self.repair).tolist()
        if operation < 0:
            return None
        # A recurring variant is more probable than the model alone predicts, which lowers the gain.
        excess = self.recurrence_log_probs[self.look_up_key(self.suffix_keys[0])] - self.log_likelihood
        offset = max(0.0, excess) + log(1 + exp(-abs(excess)))
        score, gain = self.best_score - offset, self.best_gain - offset
        return score, gain, operation, start, stop, split, inserted[:count]
