"""Every way of using the package. Each region takes 0.1 s of CPU time, and `unlabelled` 0.3 s."""
import asyncio
import time

import auger


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(20000))


def unlabelled(seconds):
    burn(seconds)


@auger.region("decorated")
def decorated(value):
    """Its documentation."""
    burn(0.1)
    return value


@auger.region("generator")
def generator():
    burn(0.05)
    try:
        yield 1
    except KeyError:
        burn(0.05)
        yield 2
    return 3


@auger.region("coroutine")
async def coroutine():
    burn(0.05)
    await asyncio.sleep(0)
    burn(0.05)
    return 4


async def both():
    async def other():
        unlabelled(0.1)
    return await asyncio.gather(coroutine(), other())


auger.resume()
try:
    with auger.event(12), auger.region("größe"):
        burn(0.1)
        raise ValueError
except ValueError:
    unlabelled(0.1)
assert decorated(value=5) == 5 and decorated.__doc__ == "Its documentation."
steps = generator()
assert next(steps) == 1
unlabelled(0.1)
assert steps.throw(KeyError()) == 2
try:
    next(steps)
except StopIteration as end:
    assert end.value == 3
assert asyncio.run(both()) == [4, None]
auger.pause()
unlabelled(0.1)
print("ok")
