"""The sources behind `live_frames`. Each gives captures for as long as one connection lasts."""
