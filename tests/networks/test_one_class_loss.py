import pytest
import torch

from facepad.errors import InputError
from facepad.networks.losses import balanced_mean
from facepad.networks.one_class_loss import OneClassContrastiveLoss


def test_value_and_gradient_worked_by_hand():
    # The centre becomes (1, 0). Distances: 1 and 1 for bona fide; 2 and 5 for the attacks, with a margin of 3.
    embeddings = torch.tensor([[0.0, 0], [2, 0], [1, 2], [4, 4]], requires_grad=True)
    loss = OneClassContrastiveLoss(2)(embeddings, torch.tensor([True, True, False, False]))
    loss.backward()
    assert loss.item() == pytest.approx((0.5 + 0.5 + 0.5 + 0) / 4)
    torch.testing.assert_close(embeddings.grad, torch.tensor([[-1.0, 0], [1, 0], [0, -1], [0, 0]]) / 4)


def test_the_gradient_is_finite_at_the_center():
    embeddings = torch.ones(2, 3, requires_grad=True)
    loss = OneClassContrastiveLoss(3)(embeddings, torch.tensor([1, 0]))
    loss.backward()
    assert loss.item() == pytest.approx(9 / 4) and embeddings.grad.isfinite().all()


def test_the_center_is_a_saved_moving_average_of_bona_fide_training_batches():
    loss = OneClassContrastiveLoss(2, center_rate=0.1)
    loss(torch.tensor([[9.0, 9]]), torch.tensor([0]))
    loss(torch.tensor([[1.0, 2], [9, 9]]), torch.tensor([1, 0]))
    loss(torch.tensor([[2.0, 0], [4, 0]]), torch.tensor([1, 1]))
    loss(torch.tensor([[9.0, 9]]), torch.tensor([0]))
    loss.eval()(torch.tensor([[9.0, 9]]), torch.tensor([1]))
    restored = OneClassContrastiveLoss(2)
    restored.load_state_dict(loss.state_dict())
    assert restored.center.tolist() == pytest.approx([1.2, 1.8])
    assert not list(loss.parameters())


def test_the_reference_rule_shifts_its_random_start_until_the_mean_coordinate_matches():
    loss = OneClassContrastiveLoss(3, center_rule="reference")
    start = loss.center.clone()
    for _ in range(150):
        loss(torch.tensor([[0.1, 0.2, 0.9]]), torch.tensor([1]))
    torch.testing.assert_close(loss.center, start - start.mean() + 0.4)


def test_labels_in_a_column_are_refused_since_they_would_broadcast():
    with pytest.raises(InputError, match=r"labels \[N\]"):
        OneClassContrastiveLoss(2)(torch.zeros(3, 2), torch.ones(3, 1))


def test_each_class_in_a_batch_weighs_the_same():
    values = torch.tensor([1.0, 2, 3, 10])
    assert balanced_mean(values, torch.tensor([0.0, 0, 0, 1])) == 6
    assert balanced_mean(values, torch.zeros(4)) == 4


def test_the_center_counts_the_samples_of_every_process(monkeypatch):
    def add_other_process(sums):
        sums += torch.tensor([6.0, 3, 3])  # Three bona fide samples at (2, 1).

    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.distributed, "all_reduce", add_other_process)
    loss = OneClassContrastiveLoss(2)
    loss(torch.tensor([[6.0, 5]]), torch.tensor([1]))
    assert loss.center.tolist() == [3, 2]
