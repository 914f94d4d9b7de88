"""People, auctions and bids in the proportions 1:3:46, one a millisecond, and up to a second out of order."""
import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache

NAMES = [f"user{number}" for number in range(1000)]
CITIES = [f"city{number}" for number in range(50)]
REGIONS = ["north", "south", "east", "west", "coast", "hills"]
CHANNELS = ["web", "app", "mail", "phone"]


@lru_cache(maxsize=1024)
def second_text(second: int) -> str:
    return str(datetime(2025, 1, 1) + timedelta(seconds=second))


def time_text(millisecond: int) -> str:
    return f"{second_text(millisecond // 1000)}.{millisecond % 1000:03}"


def events(count: int) -> Iterator[str]:
    """Half of the bids go to one auction, and three quarters come from one bidder, each of which changes now and then."""
    chance = random.Random(1).random

    def pick(latest: int, recent: int, hot_share: float) -> int:
        return latest // 100 * 100 if chance() < hot_share else max(0, latest - int(chance() * recent))

    for number in range(count):
        person, place = divmod(number, 50)
        auction = 3 * person + min(place, 3) - 1
        # No two events have one time, so no order has ties.
        time = number // 1000 * 1000 + number * 37 % 1000
        if place == 0:
            name = NAMES[int(chance() * len(NAMES))]
            yield (f'{{"kind":0,"person":{{"id":{person},"name":"{name}","email":"{name}@example.com","city":"{CITIES[person % 50]}",'
                   f'"region":"{REGIONS[int(chance() * 6)]}","ts":"{time_text(time)}"}}}}\n')
        elif place <= 3:
            yield (f'{{"kind":1,"auction":{{"id":{auction},"item":"lot {auction}","seller":{pick(person, 1000, 0.75)},"category":{int(chance() * 5)},'
                   f'"reserve":{int(chance() * 10000)},"ts":"{time_text(time)}","closes":"{time_text(time + 60000)}"}}}}\n')
        else:
            item = pick(auction, 100, 0.5)
            channel = CHANNELS[int(chance() * 4)] if chance() < 0.5 else f"partner{int(chance() * 1000)}"
            yield (f'{{"kind":2,"bid":{{"auction":{item},"bidder":{pick(person, 1000, 0.75)},"price":{int(10 ** (1 + 6 * chance()))},'
                   f'"channel":"{channel}","url":"https://example.com/lots/{item}?via={channel}","ts":"{time_text(time)}"}}}}\n')
