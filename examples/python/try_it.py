"""Use the extension as its users would, after numpy has been imported."""

import numpy as np
import saxpy


def main() -> None:
    print(f"HIP runtime {saxpy.runtime_version()}")
    x = np.arange(4, dtype=np.float32)
    y = np.ones(4, dtype=np.float32)
    try:
        saxpy.saxpy(2.0, x, y)
    except RuntimeError as error:
        if saxpy.device_count() > 0:
            raise
        print(f"The kernel was not run: {error}")
    else:
        print(y)


if __name__ == "__main__":
    main()
