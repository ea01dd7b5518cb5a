"""What a front end can tell a back end about how kernels are launched."""

from collections.abc import Collection, Mapping

BlockShape = tuple[int | None, int | None]
"""Width and height; None where it is not known."""

LaunchShapes = Mapping[str, Collection[BlockShape]]
"""By kernel name. They are advice: any launch runs correctly on what is built for them."""
