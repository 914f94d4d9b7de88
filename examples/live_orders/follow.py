"""Prints the totals of all countries whenever one of them changes. WEIR_URL and WEIR_TOKEN say which server to ask."""

import contextlib

import weir

with contextlib.suppress(KeyboardInterrupt), weir.connect() as db, db.subscribe("totals") as totals:
    for _changes in totals:
        by_revenue = sorted(totals.rows, key=lambda row: row["revenue"], reverse=True)
        print("; ".join(f"{row['country']} {row['revenue']} from {row['orders']}" for row in by_revenue), flush=True)
