"""The online loop, its two protocols, and the bases that learners and environments share."""
