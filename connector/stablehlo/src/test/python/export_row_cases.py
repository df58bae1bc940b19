"""Exports the models of RowCheckTest, each with a symbolic and with a static batch size.

Usage: python export_row_cases.py ../resources/fixtures/row-cases.zip

JAX itself confirms each label: a model counts as independent when every row of a batch equals
that row run alone. The batch size is 4, like most other sizes here, so that sizes prove nothing.
"""

import sys
import zipfile
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy import special

Case = Callable[[Array, Array], Array]  # x: float32[b, 4, 4] and i: int32[b, 4], from 0 to 3

N = 4
RANDOM = np.random.default_rng(0)
W = RANDOM.normal(size=(N, N)).astype(np.float32)
KERNEL = RANDOM.normal(size=(N, N, 3)).astype(np.float32)


def rows(x: Array) -> Array:
    return jnp.arange(x.shape[0])


def size(x: Array) -> Array:
    return jnp.asarray(x.shape[0])


def merged_heads(x: Array, i: Array) -> Array:
    """Attention as torch.nn.MultiheadAttention lays it out: time first, heads merged into rows."""
    heads = x.transpose(1, 0, 2).reshape(N, -1, 2).transpose(1, 0, 2)
    mask = jnp.broadcast_to((i > 0)[:, None, None, :], (x.shape[0], 2, 1, N)).reshape(-1, 1, N)
    weights = jax.nn.softmax(jnp.where(mask, heads @ heads.transpose(0, 2, 1), -1e9))
    return (weights @ heads).transpose(1, 0, 2).reshape(N, -1, N).transpose(1, 0, 2)


def grouped_attention(x: Array, i: Array) -> Array:
    query = x.reshape(-1, N, 2, 2)
    key = query[:, :, :1]
    return jax.nn.dot_product_attention(
        query, key, key, is_causal=True, query_seq_lengths=i[:, 0] + 1
    )


def group_norm(x: Array, i: Array) -> Array:
    return jax.nn.standardize(x.reshape(-1, 8), axis=1).reshape(x.shape)


def recurrent(x: Array, i: Array) -> Array:
    def step(state: Array, inputs: Array) -> tuple[Array, Array]:
        state = jnp.tanh(state @ W + inputs)
        return state, state

    states = lax.scan(step, jnp.zeros((x.shape[0], N)), x.swapaxes(0, 1), reverse=True)[1]
    return states.swapaxes(0, 1)


def greedy_decode(x: Array, i: Array) -> Array:
    def step(time: Array, tokens: Array) -> Array:
        scores = x[rows(x), tokens[:, time - 1]]
        return tokens.at[:, time].set(scores.argmax(-1))

    return lax.fori_loop(1, N, step, i)


def experts(x: Array, i: Array) -> Array:
    gates, chosen = lax.top_k(x @ W, 2)
    return jnp.einsum("bte,btd,btedh->bth", gates, x, jnp.stack([W, -W, W.T, W * W])[chosen])


def shared_towers(x: Array, i: Array) -> Array:
    left, right = jnp.split(jnp.tanh(jnp.concatenate([x[:, 0], x[:, 1]]) @ W), 2)
    return (left * right).sum(-1)


def strided(x: Array, stride: int) -> Array:
    """PyTorch's as_strided, which indexes the flattened batch."""
    return x.reshape(-1)[rows(x)[:, None] * N * N + jnp.arange(N) * stride]


def checked_pick(x: Array, i: Array) -> Array:
    inside = (rows(x) >= -size(x)) & (rows(x) < size(x))
    return x[jnp.where(inside, rows(x), size(x)), i[:, 0]]


def halvings(value: Array) -> Array:
    return lax.while_loop(lambda s: s[0] > 0.1, lambda s: (s[0] / 2, s[1] + 1), (abs(value), 0))[1]


def pool(x: Array, window: tuple[int, ...]) -> Array:
    return lax.reduce_window(x, -jnp.inf, lax.max, window, (1, 1, 1), "SAME")


def running(x: Array, i: Array) -> Array:
    return lax.scan(lambda total, row: (total + row, total + row), jnp.zeros((N, N)), x)[1]


def row_by_row(
    x: Array, value: Callable[[Array, Array], Array], skip: int = 0, spare: int = 0
) -> Array:
    """Fills each row from its number and the results so far."""

    def step(row: Array, results: Array) -> Array:
        return lax.dynamic_update_index_in_dim(results, value(row, results), row, 0)

    return lax.fori_loop(skip, x.shape[0] - spare, step, x)


def own_kernel(signal: Array, kernel: Array) -> Array:
    return lax.conv(signal[None], kernel[None], (1,), "SAME")[0]


def branching_row(row: Array) -> Array:
    return lax.cond(row[0, 0] > 0, jnp.sin, jnp.cos, row) * halvings(row[1, 1])


def countdown(
    i: Array,
    *,
    limit: Callable[[Array], Any] = lambda rounds: rounds < 9,
    mask: Callable[[Array, Array], Array] = lambda left, rounds: left > 0,
) -> tuple[Array, Array, Array]:
    """Gives what is left of a number, a sum that the mask guards, and one that it does not."""

    def goes_on(state: tuple[Array, ...]) -> Array:
        rounds, left, _, _ = state
        return limit(rounds) & mask(left, rounds).any()

    def step(state: tuple[Array, ...]) -> tuple[Array, ...]:
        rounds, left, guarded, free = state
        on = mask(left, rounds)
        guarded = lax.select(on, guarded + free + rounds, guarded)
        return rounds + 1, lax.select(on, left - 1, left), guarded, free + 1

    return lax.while_loop(goes_on, step, (jnp.int32(0), i[:, 0], i[:, 1], i[:, 2]))[1:]


def reviving(i: Array) -> Array:
    """The mask is part of the state, and comes back on."""

    def step(state: tuple[Array, ...]) -> tuple[Array, ...]:
        rounds, on, total = state
        return rounds + 1, i[:, 0] == rounds + 1, lax.select(on, total + 1, total)

    start = (jnp.int32(0), i[:, 0] == 0, i[:, 1])
    return lax.while_loop(lambda state: state[1].any(), step, start)[2]


INDEPENDENT: dict[str, Case] = {
    "map_rows": lambda x, i: lax.map(lambda row: row[0][row[1]] @ W, (x, i)),
    "map_branching": lambda x, i: lax.map(branching_row, x),
    "row_by_row": lambda x, i: row_by_row(x, lambda row, _: x[row] * 2),
    "merged_heads": merged_heads,
    "grouped_attention": grouped_attention,
    "group_norm": group_norm,
    "recurrent": recurrent,
    "greedy_decode": greedy_decode,
    "experts": experts,
    "shared_towers": shared_towers,
    "checked_pick": checked_pick,
    "strided": lambda x, i: strided(x, N + 1),
    "single_step": lambda x, i: lax.map(jnp.sin, x[None])[0],
    "einsum": lambda x, i: jnp.einsum("bij,jk,blk->bli", x, W, x),
    "class_token": lambda x, i: jnp.concatenate([jnp.tile(W[:1], (x.shape[0], 1, 1)), x], 1),
    "one_hot": lambda x, i: jax.nn.one_hot(i, N) @ x,
    "take": lambda x, i: jnp.take(x, jnp.array([2, 0]), axis=1),
    "take_table": lambda x, i: jnp.take(W, i, axis=0),
    "take_along_axis": lambda x, i: jnp.take_along_axis(x, i[:, :, None], axis=2),
    "pick_fill": lambda x, i: x.at[rows(x), i[:, 0]].get(mode="fill"),
    "pick_columns": lambda x, i: x.at[rows(x)[:, None], jnp.arange(N)].get(mode="fill"),
    "pick_few_columns": lambda x, i: x.at[rows(x)[:, None], jnp.arange(3)].get(mode="fill"),
    "pick_clip": lambda x, i: x.at[rows(x)[:, None], i].get(mode="clip"),
    "pick_time_first": lambda x, i: x.swapaxes(0, 1)[i[:, 0], rows(x)],
    "pick_constant": lambda x, i: jnp.broadcast_to(W[0], i.shape)[rows(x)[:, None], i],
    "put": lambda x, i: x.at[rows(x), i[:, 0]].set(0.0),
    "put_clip": lambda x, i: x.at[rows(x)[:, None], i].add(x, mode="clip"),
    "put_columns": lambda x, i: x.at[:, 1:3].multiply(2.0),
    "vmapped_gather": jax.vmap(lambda x, i: x[i, i[::-1]]),
    "vmapped_update": jax.vmap(lambda x, i: lax.dynamic_update_slice(x, W[:1], (i[0], 0))),
    "vmapped_segments": jax.vmap(lambda x, i: jax.ops.segment_sum(x, i, N)),
    "vmapped_switch": jax.vmap(lambda x, i: lax.switch(i[0], [jnp.sin, jnp.cos, jnp.abs], x)),
    "vmapped_roll": jax.vmap(lambda x, i: jnp.roll(x, i[0], 0)),
    "vmapped_interp": jax.vmap(lambda x, i: jnp.interp(x[0], jnp.sort(x[1]), x[2])),
    "vmapped_gradient": lambda x, i: jax.vmap(jax.grad(lambda r: pool(r[None], (1, 2, 2)).sum()))(
        x
    ),
    "nested_loops": lambda x, i: jax.vmap(jax.vmap(halvings))(x[:, 0]),
    "masked_loop": lambda x, i: countdown(i)[1],
    "gammainc": lambda x, i: special.gammainc(abs(x), 2 * abs(x[:, ::-1])),
    "gammaincc": lambda x, i: special.gammaincc(2.5, abs(x)),
    "betainc": lambda x, i: special.betainc(abs(x), 2.0, jax.nn.sigmoid(x[:, ::-1])),
    "searchsorted": lambda x, i: jnp.searchsorted(np.sort(W[0]), x),
    "median": lambda x, i: jnp.median(x, axis=1),
    "argsort": lambda x, i: jnp.argsort(x, axis=1),
    "diagonal": lambda x, i: jnp.diagonal(jnp.tril(x), axis1=1, axis2=2),
    "variance": lambda x, i: jnp.nanvar(x, axis=(1, 2), ddof=1),
    "repeat": lambda x, i: jnp.repeat(x, 2, axis=0).reshape(x.shape[0], -1),
    "reflect": lambda x, i: jnp.pad(x, ((0, 0), (1, 2), (0, 0)), mode="reflect"),
    "pool": lambda x, i: pool(x, (1, 2, 2)),
    "prefix_scan": lambda x, i: lax.associative_scan(jnp.maximum, x, axis=1),
    "convolution": lambda x, i: lax.conv(x, KERNEL, (1,), "SAME"),
    "resize": lambda x, i: jax.image.resize(x, (x.shape[0], 8, 2), "nearest"),
    "dynamic_slice": lambda x, i: lax.dynamic_slice_in_dim(x, jnp.argmax(W[0]), 1, axis=1),
    "constant": lambda x, i: jnp.broadcast_to(W, x.shape),
}

MIXING: dict[str, Case] = {
    "running": running,
    "map_numbered": lambda x, i: lax.map(lambda row: row[0] + row[1], (x, rows(x))),
    "map_against_batch": lambda x, i: lax.map(lambda row: (row * x).sum(0), x),
    "map_against_first": lambda x, i: lax.map(lambda row: (row * x)[0], x),
    "map_reversed": lambda x, i: lax.map(jnp.sin, x[::-1]),
    "row_before": lambda x, i: row_by_row(x, lambda row, _: x[row - 1]),
    "row_counter": lambda x, i: row_by_row(x, lambda row, _: x[row] + row),
    "row_of_table": lambda x, i: row_by_row(x, lambda row, _: x[row] + jnp.asarray(W)[row]),
    "row_of_results": lambda x, i: row_by_row(x, lambda row, results: x[row] + results[0]),
    "row_spared": lambda x, i: row_by_row(x, lambda row, _: -x[row], spare=1),
    "row_to_first": lambda x, i: lax.fori_loop(
        0, x.shape[0], lambda row, y: lax.dynamic_update_index_in_dim(y, -x[row], 0, 0), x
    ),
    "row_skipped": lambda x, i: row_by_row(x, lambda row, _: -x[row], skip=1),
    "strided_too_far": lambda x, i: strided(x, N + 2),
    "batch_norm": lambda x, i: jax.nn.standardize(x, axis=0),
    "global_scale": lambda x, i: x / abs(x).max(),
    "first_row": lambda x, i: x - x[0],
    "roll": lambda x, i: jnp.roll(x, 1, axis=0),
    "attend_rows": lambda x, i: jnp.einsum("aij,bij,bkl->akl", x, x, x),
    "pool_rows": lambda x, i: pool(x, (2, 1, 1)),
    "pick_other": lambda x, i: x[i[:, 0]],
    "pick_diagonal": lambda x, i: x[rows(x), rows(x)],
    "pick_reversed": lambda x, i: x[x.shape[0] - 1 - rows(x)],
    "pick_next_fill": lambda x, i: x.at[rows(x)[:, None] + 1, jnp.arange(N)].get(mode="fill"),
    "pick_capped": lambda x, i: x[jnp.minimum(rows(x), 2)],
    "pick_table": lambda x, i: x + jnp.asarray(W)[rows(x)][:, None],
    "put_other": lambda x, i: x.at[i[:, 0]].add(x),
    "put_first": lambda x, i: x.at[0].set(0.0),
    "tile_rows": lambda x, i: jnp.tile(x, (2, 1, 1)).reshape(x.shape[0], -1),
    "batch_wide_branch": lambda x, i: lax.cond((x > 1.5).any(), jnp.sin, jnp.cos, x),
    "batch_wide_loop": lambda x, i: lax.fori_loop(0, i[:, 0].max(), lambda _, y: y * 2, x),
    "masked_loop_unguarded": lambda x, i: countdown(i)[2],
    "masked_loop_limit": lambda x, i: countdown(i, limit=lambda n: n < i[:, 0].min())[1],
    "masked_loop_by_round": lambda x, i: countdown(i, mask=lambda left, n: left == n)[1],
    "masked_loop_by_batch": lambda x, i: countdown(i, mask=lambda left, n: left > left.min())[1],
    "masked_loop_reviving": lambda x, i: reviving(i),
    "dropout": lambda x, i: x * jax.random.bernoulli(jax.random.key(0), 0.5, x.shape),
}

# A static export has one batch size, on which it may then depend.
SIZED: dict[str, Case] = {
    "where_size": lambda x, i: jnp.where(size(x) == N, x, -x),
    "branch_size": lambda x, i: lax.cond(size(x) == N, jnp.sin, jnp.cos, x),
    "loop_size": lambda x, i: lax.fori_loop(0, size(x), lambda _, y: y * 2, x),
    "count_ones": lambda x, i: x * jnp.ones(x.shape[0]).sum(),
    "column_by_size": lambda x, i: x[:, size(x) % 2],
}

# JAX exports these for a static batch size only. Their rows become the groups of a convolution.
STATIC_INDEPENDENT: dict[str, Case] = {
    "own_kernel": lambda x, i: jax.vmap(own_kernel)(x, x),
}
STATIC_MIXING: dict[str, Case] = {
    "other_kernel": lambda x, i: jax.vmap(own_kernel)(x, x[::-1]),
    "kernel_by_position": lambda x, i: jax.vmap(own_kernel)(x, KERNEL[: len(x)]),
}


def is_independent(case: Case) -> bool:
    """Tries several batches, since one may hide the mixing by chance."""
    run = jax.jit(case)
    random = np.random.default_rng(1)
    for _ in range(5):
        x = random.normal(size=(N, N, N)).astype(np.float32)
        i = random.permuted(np.indices((N, N), np.int32)[0], axis=0)
        alone = np.concatenate([run(x[row : row + 1], i[row : row + 1]) for row in range(N)])
        if not np.allclose(run(x, i), alone, rtol=1e-4, atol=1e-5):
            return False
    return True


def export(case: Case, batch: Any) -> bytes:
    x = jax.ShapeDtypeStruct((batch, N, N), np.float32)
    i = jax.ShapeDtypeStruct((batch, N), np.int32)
    return bytes(jax.export.export(jax.jit(case))(x, i).serialize())


def main(path: str) -> None:
    jax.config.update("jax_traceback_in_locations_limit", 0)
    (symbol,) = jax.export.symbolic_shape("b")
    static = {**STATIC_INDEPENDENT, **STATIC_MIXING}
    with zipfile.ZipFile(path, "w") as archive:
        for name, case in {**INDEPENDENT, **MIXING, **SIZED, **static}.items():
            independent = name in INDEPENDENT or name in STATIC_INDEPENDENT
            assert is_independent(case) == independent, name
            batches = {"static": N} if name in static else {"symbolic": symbol, "static": N}
            for kind, batch in batches.items():
                accepted = independent or (name in SIZED and kind == "static")
                entry = zipfile.ZipInfo(f"{'rows' if accepted else 'mixing'}/{kind}_{name}")
                archive.writestr(entry, export(case, batch), zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main(sys.argv[1])
