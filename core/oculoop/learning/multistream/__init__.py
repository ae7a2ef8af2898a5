"""The multi-stream glaucoma screener of Liu et al., which learns from how far graders disagree."""
