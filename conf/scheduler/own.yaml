# @package _global_
# The model's own schedule. With another optimiser, the rate is constant.
scheduler: null
