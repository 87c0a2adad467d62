"""A circuit that copies names from the prompt, wired in before training.

A model this small does not find one by itself in a few thousand steps. The last 32 dimensions of
the residual stream are set aside: a random code for each token, the start of the previous token's
code, a constant, and a flag on <bos>. One head of the first layer fetches the previous code. Two
heads of the last layer add the code that they attend to, which raises that token's logit. One of
them starts as an induction head; the other learns where a name begins. Both rest on <bos>.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

WIDTH, CODE, MATCHED, HEAD = 32, 18, 12, 32
# Places in the residual stream, from its end.
OWN, PREVIOUS, CONSTANT, FLAG = -32, -14, -2, -1
BOS = 1


def token_codes(count: int) -> Tensor:
    noise = torch.randn(count, CODE, generator=torch.Generator().manual_seed(0))
    codes = torch.zeros(count, WIDTH)
    codes[:, :MATCHED] = F.normalize(noise[:, :MATCHED], dim=-1) * 1.65
    codes[:, MATCHED:CODE] = F.normalize(noise[:, MATCHED:], dim=-1) * 1.15
    codes[BOS] = 0
    codes[:, CONSTANT] = codes[BOS, FLAG] = 1
    return codes


def connect(matrix: Tensor, source: int, target: int, size: int, gain: float) -> None:
    span = torch.arange(size)
    matrix[source + span, target + span] = gain


def clear_head(attention: nn.ParameterDict, head: int) -> None:
    places = torch.arange(head, head + HEAD)
    for name in ("q_proj", "k_proj", "v_proj"):
        attention[name][:, places] = 0
    attention["o_proj"][places] = 0


def wire_previous_token(attention: nn.ParameterDict, rates: Tensor) -> None:
    """Its score, a sum of cosines less a constant, is positive only one place back."""
    clear_head(attention, -HEAD)
    query, key = (attention[name][CONSTANT, -HEAD:].view(-1, 2) for name in ("q_proj", "k_proj"))
    query[:8, 0], query[:8, 1], key[:8, 0] = 5 * rates[:8].cos(), -5 * rates[:8].sin(), 5
    query[-1, 0], key[-1, 0] = -5 * 7.6, 5
    connect(attention["v_proj"], OWN, -HEAD, MATCHED, 1)
    connect(attention["o_proj"], -HEAD, PREVIOUS, MATCHED, 1)


def wire_copiers(attention: nn.ParameterDict) -> None:
    for head, rest in ((-HEAD, 2.5), (-2 * HEAD, 0.7)):
        clear_head(attention, head)
        # The end of a head turns slowest with position, so matches there ignore distance.
        slow = head + HEAD - MATCHED
        attention["q_proj"][CONSTANT, slow - 1], attention["k_proj"][FLAG, slow - 1] = rest, 20
        connect(attention["v_proj"], OWN, head, CODE, 2)
        connect(attention["o_proj"], head, OWN, CODE, 3)
    connect(attention["q_proj"], OWN, -MATCHED, MATCHED, 3.4)
    connect(attention["k_proj"], PREVIOUS, -MATCHED, MATCHED, 3.4)
    pointer = attention["k_proj"][:-WIDTH, -2 * HEAD : -HEAD]
    pointer.normal_(std=0.04)
