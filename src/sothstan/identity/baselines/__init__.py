"""Identity from baselines. Pure: blocks of answers and baselines in, a `Standing` out.

It assumes that replies are independent draws, and that an honest endpoint behaves as one of the
claimed model's baselines did. Under that assumption `exact` bounds the rate of false rejections,
whatever `profile` and `planner` are tuned to.
"""
