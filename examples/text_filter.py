"""A spam filter that sends doubtful mail to a person, and says which words decided. The messages are made up."""

import pandas as pd

import sqlbayes

SPAM = [
    "Claim your free prize now",
    "You won a free cruise, claim it today",
    "Cheap loans, no checks, reply now",
    "Winner! Your cash prize is waiting",
    "Free cash for every reply",
]
MAIL = [
    "Are we still on for lunch today?",
    "The invoice for March is attached",
    "Can you review my draft before the meeting?",
    "The meeting moved to Tuesday",
    "Thanks for the draft, I will reply after lunch",
]
labelled = pd.DataFrame({"body": SPAM + MAIL, "label": ["spam"] * len(SPAM) + ["mail"] * len(MAIL)})
inbox = pd.DataFrame({"body": ["Claim a FREE cash prize", "Draft invoice for the meeting", "Free for lunch now?"]})

with sqlbayes.connect() as db:
    # From only ten messages the default kind would rightly be unsure of all, so this uses plain naive Bayes.
    model = db.fit(labelled, "label", kind="naive_bayes", types={"body": "text"})
    # Losing real mail is worse than seeing spam, and a quick look by a person costs less than either.
    costs = {"deliver": {"mail": 0, "spam": 2}, "discard": {"mail": 20, "spam": 0}}
    decided = model.predict(inbox, costs=costs, reject_cost=0.5, reject_action="review").df()
    print(decided[["body", "p_spam", "action"]].round(3).to_string(index=False), end="\n\n")
    print(model.explain(inbox, top=2).df().round(2).to_string(index=False))
