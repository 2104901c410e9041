import numpy as np
import pytest

from models.value.yafc.traces import TraceNetwork


def test_trace_network_gradient_matches_finite_differences():
    random = np.random.default_rng(0)
    network, state = TraceNetwork.random(6, 4, random), 5 * random.normal(size=6)
    _, gradient = network.gradient(state)
    for parameter, slopes in zip(network.parameters, gradient, strict=True):
        for index in np.ndindex(parameter.shape):
            parameter[index] += 1e-6
            above = network.values(state)[0]
            parameter[index] -= 2e-6
            below = network.values(state)[0]
            parameter[index] += 1e-6
            assert slopes[index] == pytest.approx((above - below) / 2e-6, abs=1e-8)


@pytest.mark.parametrize("trace_decay", [0.0, 0.7])
def test_td_lambda_reaches_the_known_values_of_suttons_random_walk(trace_decay):
    random = np.random.default_rng(0)
    network, states = TraceNetwork.random(5, 8, random), 3 * np.eye(5)
    for episode in range(1_500):
        path = [2]
        while 0 <= path[-1] < 5:
            path.append(path[-1] + (1 if random.random() < 0.5 else -1))
        rewards = [0.0] * (len(path) - 2) + [float(path[-1] == 5)]
        rate = 0.6 * (1 - episode / 1_500) ** 2
        network.learn(
            states[path[:-1]], rewards, discount=1, trace_decay=trace_decay, learning_rate=rate
        )
    assert network.values(states) == pytest.approx(np.arange(1, 6) / 6, abs=0.05)


def test_traces_carry_a_reward_back_to_the_start_within_one_episode():
    def change_at_start(trace_decay):
        network = TraceNetwork.random(4, 8, np.random.default_rng(0))
        before = network.parameters[0][0].copy()
        network.learn(
            np.eye(4), [0, 0, 0, 1], discount=1, trace_decay=trace_decay, learning_rate=0.1
        )
        return np.abs(network.parameters[0][0] - before).sum()

    assert change_at_start(0.9) > 10 * change_at_start(0.0)
