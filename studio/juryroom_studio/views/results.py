"""Results: the agents' scores, and which differences hold."""

import streamlit as st

st.title("Results")
