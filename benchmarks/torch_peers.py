"""Two networks written plainly in PyTorch, on tensors that are already in memory."""

import torch
from common import seconds
from torch import nn


def plain_lstm():
    """Pixel-seasons a second in training and in prediction: two layers of 128 units, 55 dates, batches of 512."""
    lstm, head = nn.LSTM(13, 128, 2, batch_first=True), nn.Linear(128, 1)
    optimiser, batch = torch.optim.Adam([*lstm.parameters(), *head.parameters()]), torch.randn(512, 55, 13)

    def update():
        optimiser.zero_grad()
        head(lstm(batch)[0][:, -1]).square().mean().backward()
        optimiser.step()

    predict = torch.no_grad()(lambda: head(lstm(batch)[0][:, -1]))
    return 512 / seconds(update, repeats=8), 512 / seconds(predict, repeats=8)


class Embedding(nn.Module):
    def __init__(self, inputs, width, kernels):
        super().__init__()
        self.convolutions = nn.ModuleList(nn.Conv1d(inputs, width // 3, k, padding=k - 1) for k in kernels)
        self.register_buffer("positions", torch.randn(24 * 28, width))

    def forward(self, x):
        return torch.cat([c(x.mT)[..., : x.shape[1]] for c in self.convolutions], 1).mT + self.positions[: x.shape[1]]


class DeepCrop(nn.Module):
    """The same layers and sizes as greenup's `deepcrop`."""

    def __init__(self, inputs, outputs, decoders, width):
        super().__init__()
        layer = {"d_model": width, "nhead": 2, "dim_feedforward": width, "dropout": 0.0, "batch_first": True}
        self.embedding, self.encoder = Embedding(inputs, width, (1, 3, 7)), nn.TransformerEncoderLayer(**layer)
        self.gate, self.bypass = nn.Linear(inputs, width), nn.Linear(inputs, width)
        self.decoders = nn.ModuleList(
            nn.ModuleList(
                [Embedding(outputs, width, (1, 2, 3)), nn.TransformerDecoderLayer(**layer), nn.Linear(width, len(own))]
            )
            for own in torch.arange(outputs).tensor_split(decoders)
        )

    def forward(self, climate, before):
        memory = self.encoder(self.embedding(climate)) + self.gate(climate).sigmoid() * self.bypass(climate)
        mask = nn.Transformer.generate_square_subsequent_mask(before.shape[1])
        return torch.cat([out(decoder(embed(before), memory, mask)) for embed, decoder, out in self.decoders], -1)


def deepcrop(inputs, outputs, decoders, options, batch, days):
    """Seconds for one update, and for one season's recursive simulation."""
    network = DeepCrop(inputs, outputs, decoders, options.width)
    optimiser = torch.optim.Adam(network.parameters())
    climate, before = (
        torch.randn(batch, 24 * options.memory_days, inputs),
        torch.rand(batch, options.memory_days, outputs),
    )

    def update():
        optimiser.zero_grad()
        (network(climate, before) - before).square().mean().backward()
        optimiser.step()

    @torch.no_grad()
    def season():
        state = before[:1]
        for _ in range(days):
            state = torch.cat([state[:, 1:], network(climate[:1], state)[:, -1:]], 1)

    update_s = seconds(update, repeats=30)
    network.eval()
    return update_s, seconds(season)
