"""A small economy with two slow lines. The manual's first examples profile it."""
import random


def pay_benefits(wealth: "list[float]", claimants: "list[int]") -> None:
    for person in range(len(wealth)):
        if person in claimants:
            wealth[person] += 1


def poverty_line(wealth: "list[float]") -> float:
    return sorted(wealth)[len(wealth) // 5]


def main() -> None:
    draw = random.Random(1)
    wealth = [draw.uniform(0, 100) for _ in range(10_000)]
    for _ in range(5):
        claimants = draw.sample(range(len(wealth)), 4000)
        pay_benefits(wealth, claimants)
        poor = 0
        for person in claimants[:100]:
            poor += wealth[person] < poverty_line(wealth)
    print(poor, "of 100 claimants are still poor")


if __name__ == "__main__":
    main()
