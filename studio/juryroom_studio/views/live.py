"""Live round."""

import streamlit as st

st.title("Live round")
