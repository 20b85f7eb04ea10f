"""Formality: whether an agent's score depends on the wording."""

import streamlit as st

st.title("Formality")
