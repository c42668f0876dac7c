"""Mirrored, turned and cropped copies: keypoints propose pairs, and alignment tests them."""

from itertools import pairwise

import numpy as np

from hilum.checks.alignment import UNMOVED, agreement, aligned
from hilum.checks.keypoints import Keypoints
from hilum.checks.neighbours import Neighbours, components
from hilum.features.rows import Rows

MIN_AGREEMENT = 0.92
"""Copies reach about 0.98, two films of one patient 0.91, and those of two patients 0.71."""
MIN_AGREEMENT_TURNED = 0.84
"""Of a mirrored or far turned picture, which is no second film of the patient."""
MATCH_DISTANCE = 0.65
"""Between unit descriptors."""
MIN_VOTES = 2
ROUNDS = 5
MOST_COPIES = 40
"""A larger set that is also a quarter of all the pictures is of drawings from one template."""
_AT_ONCE = 32
_COMPARED = 8
_PICTURES_PER_VOTE = 256


def moved_copies(miniatures: np.ndarray) -> np.ndarray:
    """[pairs, 2] of pictures: enough pairs to connect the copies of each."""
    keypoints, copies = Keypoints.of(miniatures), np.zeros((0, 2), int)
    if len(keypoints.picture) < 2:
        return copies
    pairs, moves = _proposals(keypoints)
    for _ in range(ROUNDS):
        # Each picture tries its best open proposal, so the work is linear in the pictures.
        sets = components(len(miniatures), copies)[pairs]
        apart = sets[:, 0] != sets[:, 1]
        pairs, moves = pairs[apart], moves[apart]
        tried = np.unique(np.unique(pairs, return_index=True)[1] // 2)
        for start in range(0, len(tried), _AT_ONCE):
            some = tried[start : start + _AT_ONCE]
            ones, others = miniatures[pairs[some].T].astype(np.float32)
            same = _are_copies(ones, others, moves[some])
            copies = np.concatenate([copies, pairs[some[same]]])
        pairs, moves = np.delete(pairs, tried, axis=0), np.delete(moves, tried, axis=0)
    sets = components(len(miniatures), copies)
    return copies[np.bincount(sets)[sets[copies[:, 0]]] <= max(MOST_COPIES, len(sets) / 4)]


def _are_copies(ones: np.ndarray, others: np.ndarray, moves: np.ndarray) -> np.ndarray:
    after = agreement(ones, others, aligned(ones, others, moves))
    before = agreement(ones, others, np.tile(UNMOVED, (len(ones), 1)))
    turned = np.abs(np.angle(moves[:, 0])) > np.radians(30)
    needed = np.where(turned | (moves[:, 1] != 0), MIN_AGREEMENT_TURNED, MIN_AGREEMENT)
    # Pictures that agree as they lie are left to their fingerprints, which know a shared template.
    return np.asarray((after > needed) & (1 - after < (1 - before) / 2))


def _proposals(keypoints: Keypoints) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of pictures, the likeliest first, each with the move that most matches agree on."""
    near = Neighbours(_whitened(keypoints.descriptor), MATCH_DISTANCE)
    firsts = np.arange(0, keypoints.picture[-1] + _PICTURES_PER_VOTE + 1, _PICTURES_PER_VOTE)
    ranges = pairwise(keypoints.picture.searchsorted(firsts).tolist())
    voted = [_voted(keypoints, *near.starting_in(*each)) for each in ranges]
    pairs, moves, scores = map(np.concatenate, zip(*voted, strict=True))
    order = np.argsort(-scores, kind="stable")
    return pairs[order], moves[order]


def _voted(
    keypoints: Keypoints, matches: np.ndarray, distances: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of pictures with their moves and scores, from all the matches between them."""
    pairs = keypoints.picture[matches]
    order = np.lexsort([distances, pairs[:, 1], pairs[:, 0]])
    order = order[pairs[order, 0] != pairs[order, 1]]
    matches, pairs, distances = matches[order], pairs[order], distances[order]
    (point, target), (axis, target_axis) = keypoints.point[matches.T], keypoints.axis[matches.T]
    mirrored = np.not_equal(*keypoints.mirrored[matches.T])
    point, axis = (np.where(mirrored, each.conj(), each) for each in (point, axis))
    turn = target_axis / axis
    pair = pairs[:, 0] * (keypoints.picture[-1] + 1) + pairs[:, 1]
    weight = MATCH_DISTANCE + 0.1 - distances
    votes, score = np.ones(len(pair), int), weight.copy()
    for gap in range(1, _COMPARED):
        one, other = np.s_[:-gap], np.s_[gap:]
        span = point[other] - point[one]
        miss = np.abs(target[one] + turn[one] * span - target[other])
        agree = (pair[one] == pair[other]) & (mirrored[one] == mirrored[other])
        agree &= (miss < 1.5 + 0.25 * np.abs(span)) & (np.abs(turn[one] - turn[other]) < 0.4)
        agree &= np.abs(span) > 3
        for own, theirs in (one, other), (other, one):
            votes[own] += agree
            score[own] += agree * weight[theirs]
    best = np.argsort(-score, kind="stable")
    best = best[votes[best] >= MIN_VOTES]
    best = best[np.sort(np.unique(pair[best], return_index=True)[1])]
    moves = np.stack([turn * ~mirrored, turn * mirrored, target - turn * point], axis=1)
    return pairs[best], moves[best], score[best]


def _whitened(descriptors: np.ndarray) -> Rows:
    """What all chests share counts for less."""
    sample = descriptors[:: len(descriptors) // 50_000 + 1].astype(np.float32)
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    whitening = axes / np.sqrt(variances + 0.3 * variances.mean())
    return Rows.of(descriptors).map(lambda chunk: chunk @ whitening, len(whitening))
