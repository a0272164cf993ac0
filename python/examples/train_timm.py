"""Trains a timm model on a folder with a subfolder for each class, with or without a GPU.

    python train_timm.py FOLDER [--model resnet18] [--epochs 1]

Only the two loaders differ from a script with torchvision's ImageFolder and DataLoader.
"""

import argparse
from typing import Any

import timm
import torch

from octodct.torch import Loader, image_folder

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder")
parser.add_argument("--model", default="resnet18")
parser.add_argument("--epochs", type=int, default=1)
parser.add_argument("--batch-size", type=int, default=256)
arguments = parser.parse_args()

device = "cuda" if torch.cuda.is_available() else "cpu"
dataset = image_folder(arguments.folder)
model: Any = timm.create_model(arguments.model, num_classes=len(dataset.classes))
model.to(device, memory_format=torch.channels_last)
optimizer = torch.optim.AdamW(model.parameters(), 1e-3)
config = timm.data.resolve_model_data_config(model)

common: dict[str, Any] = {"batch_size": arguments.batch_size, "device": device}
common |= {"channels_last": True, "fallback": True, "errors": "replace"}
augment = timm.data.create_transform(
    **config, is_training=True, auto_augment="rand-m9-mstd0.5-inc1", re_prob=0.25, re_mode="pixel"
)
training = Loader(dataset, augment, shuffle=True, **common)
evaluation = Loader(dataset, timm.data.create_transform(**config), **common)

for epoch in range(arguments.epochs):
    model.train()
    for images, labels in training:
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
            loss = torch.nn.functional.cross_entropy(
                model(images), labels.to(device, non_blocking=True)
            )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    model.eval()
    with torch.no_grad():
        right = sum(int((model(x).argmax(1).cpu() == y).sum()) for x, y in evaluation)
    print(f"epoch {epoch}: loss {loss.item():.3f}, {right} of {len(dataset)} images right")
