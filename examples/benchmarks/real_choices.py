"""BayesPoint on five real sets of choices, in raw units: beside logit, and online.

The batch table is five-fold accuracy, with each person's choices in one fold. Logit is fitted here
by maximum likelihood. Online, CoRectron gets the best of several settings on each set.
"""

import choice_sets
import numpy as np
from report import heading, parser, row, verdict
from scipy.optimize import minimize
from scipy.special import log_softmax

import revealedlp as rl
from revealedlp.inverse_opt import BayesPoint, CoRectron


def fit_logit(menus, actions):
    sizes = np.array([len(menu) for menu in menus])
    rows, present = (
        np.vstack([menu.rows for menu in menus]),
        np.arange(sizes.max()) < sizes[:, None],
    )
    spread = np.where(rows.std(axis=0) > 0, rows.std(axis=0), 1.0)
    tables = np.zeros((*present.shape, rows.shape[1]))
    tables[present] = rows / spread
    chosen = np.arange(len(menus)), actions

    def loss(weights):
        logs = log_softmax(np.where(present, tables @ weights, -np.inf), axis=1)
        expected = np.einsum("tr,trd->d", np.exp(logs), tables)
        return -logs[chosen].sum(), expected - tables[chosen].sum(axis=0)

    return minimize(loss, np.zeros(len(spread)), jac=True, method="BFGS").x / spread


def cross_validate(data, people):
    """The accuracy of BayesPoint and of logit."""
    right = np.zeros(2)
    for fold in range(5):
        train, test = np.flatnonzero(people % 5 != fold), np.flatnonzero(people % 5 == fold)
        menus, actions = [data.problems[i] for i in train], [data.actions[i] for i in train]
        learner, logit = BayesPoint(data.dim).fit(menus, actions), fit_logit(menus, actions)
        for menu, action in ((data.problems[i], data.actions[i]) for i in test):
            right += learner.predict(menu) == action, menu.solve(logit) == action
    return right / len(people)


def batch_table(folder):
    heading("Five-fold accuracy", "set", "choices", "BayesPoint", "logit", "difference", "target")

    def show(name, size, ours, logit, allowed):
        met = verdict(f"at least -{allowed}", ours - logit >= -allowed)
        row(name, size, f"{ours:.3f}", f"{logit:.3f}", f"{ours - logit:+.3f}", met)

    scores = []
    for name, data, people in choice_sets.load(folder):
        scores.append(cross_validate(data, people))
        show(name, f"{len(people):,}", *scores[-1], 0.02)
    show("mean", "", *np.mean(scores, axis=0), 0.005)


def online_accuracies(data, order):
    def accuracy(learner):
        replay = rl.Replay([data.problems[i] for i in order], [data.actions[i] for i in order])
        return rl.run(learner, replay, progress=False).accuracy

    settings = 10.0 ** np.arange(-7, 3)
    rival = max(accuracy(CoRectron(data.dim, regularization=value)) for value in settings)
    return [accuracy(BayesPoint(data.dim)), rival]


def online_table(folder, seed):
    orders = ("in file order", "shuffled")
    columns = [f"{name}, {order}" for order in orders for name in ("BayesPoint", "CoRectron")]
    heading("Online accuracy on real choices", "set", *columns)
    rng, scores = np.random.default_rng(seed), []
    for name, data, people in choice_sets.load(folder):
        in_order, shuffled = range(len(people)), rng.permutation(len(people))
        scores.append(online_accuracies(data, in_order) + online_accuracies(data, shuffled))
        row(name, *(f"{score:.3f}" for score in scores[-1]))
    means = np.mean(scores, axis=0)
    row("mean", *(f"{score:.3f}" for score in means))
    print()
    for order, lead, needed in zip(orders, means[::2] - means[1::2], (-0.01, 0.1), strict=True):
        print(f"- Lead {order}: {lead:+.3f} ({verdict(f'at least {needed:+}', lead >= needed)}).")


if __name__ == "__main__":
    arguments = parser(__doc__).parse_args()
    if arguments.folder is None:
        print("Four of the five sets are skipped: they need the data folder.")
    batch_table(arguments.folder)
    online_table(arguments.folder, seed=6000)
